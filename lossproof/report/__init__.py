"""A run as a static site. `site.build` makes the files and `folder.write` puts them in place."""
