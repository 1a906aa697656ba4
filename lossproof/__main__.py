from lossproof.cli import main

raise SystemExit(main())
