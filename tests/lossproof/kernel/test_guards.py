"""Every `require` in the kernel is tripped here, and so is each half of one that joins with `and`.

Take a guard out, and its case no longer fails with that message.
"""

import ast

import pytest

from lossproof.kernel import KernelError
from tests.lossproof.kernel import sites
from tests.lossproof.kernel.misuses import MISUSES
from tests.lossproof.kernel.unreadable import UNREADABLE

CASES = [
    (message, case)
    for table in (MISUSES, UNREADABLE)
    for message, *cases in table
    for case in cases
]


def clauses(guard):
    condition = guard.args[0]
    joined = isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And)
    return condition.values if joined else [condition]


def tripped(case):
    """The guard that stops the case, and the first of its clauses that is false."""
    with pytest.raises(KernelError) as caught:
        case()
    entry = caught.tb
    while entry.tb_next.tb_next:
        entry = entry.tb_next
    site, names = sites.site_of(entry), entry.tb_frame.f_globals | entry.tb_frame.f_locals
    if site not in sites.calls("require"):
        return None
    *earlier, last = clauses(sites.nodes()[site])
    return site, next((c for c in earlier if not eval(ast.unparse(c), names)), last)


@pytest.mark.parametrize(("message", "case"), CASES, ids=[message for message, _ in CASES])
def test_the_kernel_refuses(message, case):
    with pytest.raises(KernelError, match=message):
        case()


def test_every_clause_of_every_guard_is_tripped():
    guards = {(site, c) for site, node in sites.calls("require").items() for c in clauses(node)}
    missed = guards - {tripped(case) for _, case in CASES}
    assert sorted(sites.described(*guard) for guard in missed) == []
