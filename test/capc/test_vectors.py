"""The compiler vectorises the body of a `parallel for` wherever it does the same loop in plain C."""

import pytest
from support import CAPC, needs_program, plain_build_only, run

pytestmark = plain_build_only
LOOPS = [
    ("int i = 0; i < n; i++", "in (float a, float x[i]) inout (float y[i])", "y[i] += a * x[i];"),
    ("size_t i = 0; i < n; i++", "in (int k[i]) reduce (+: int sum)", "sum += k[i];"),
    ("unsigned i = 1; i < n; i++", "in (float x[i - 1 : 2]) out (float y[i])", "y[i] = x[i] - x[i - 1];"),
    ("long i = 0; i <= n; i += 2", "in (int k[i]) reduce (+: int sum)", "sum += k[i];"),
]
COMPILERS = [("gcc", "-O3", "-fopt-info-vec-optimized"),
             pytest.param("clang", "-O2", "-Rpass=loop-vectorize", marks=needs_program("clang"))]


@pytest.mark.parametrize("compiler, level, remarks", COMPILERS)
def test_loops(tmp_path, compiler, level, remarks):
    def vectorised(parallel):
        # A loop's header and body have a line to themselves, apart from the clauses, where reductions are folded.
        (tmp_path / "x.pc").write_text("".join(
            f"int f{number}(int n, float a, float *x, float *y, int *k) {{ int sum = 0;\n"
            f"{'parallel' if parallel else ''} for ({header})\n{clauses if parallel else ''}\n"
            f"{{ {body} }} return sum; }}\n"
            for number, (header, clauses, body) in enumerate(LOOPS)))
        said = run(CAPC, level, remarks, "-c", "x.pc", cwd=tmp_path, env={"CC": compiler}).stderr
        return {number for number in range(len(LOOPS)) for line in (2, 4) if f"x.pc:{4 * number + line}:" in said}

    plain = vectorised(False)
    assert plain and plain <= vectorised(True)
