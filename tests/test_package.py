"""What a user installs: a wheel of the repository, which must work away from the checkout, and read-only."""

import ast
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
USE = """
import sys, tugmap as tm
assert tm.__file__.startswith(sys.argv[1]), tm.__file__
X, labels = tm.datasets.digits()
view = tm.watch(X, color=labels, method="pca", show=False, wait=True)
assert len(view._esm) > 10_000 and view.run.positions.shape == (1797, 2)
assert tm.datasets.cities().X.shape == (300, 2)
"""


def run(*command, **options):
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_an_installed_copy_works_outside_the_checkout(tmp_path):
    what, target = f"git+{ROOT.as_uri()}", tmp_path / "site"  # pip builds a wheel of what is committed
    run("-m", "pip", "install", "--no-deps", "--target", target, what)
    run("-c", USE, target, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(target)})


def imported_packages():
    """The top-level names that the source imports, by a statement or by `require`."""
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Import(names):
                    yield from (alias.name.partition(".")[0] for alias in names)
                case ast.ImportFrom(str(name), level=0) | ast.Call(ast.Name("require"), [ast.Constant(name), *_]):
                    yield name.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + [line for extra in Requirement(*extras["all"]).extras for line in extras[extra]]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = packages_distributions()
    names = set(imported_packages()) - {*sys.stdlib_module_names, "tugmap"}
    assert {"numpy", "h5py"} <= names
    assert not {name for name in names if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))}


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    from tugmap.runtime.compiled import kernel

    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda x: x + 1)(1) == 2


def test_importing_loads_nothing_heavy_and_a_plain_map_needs_little():
    script = """
import sys, tugmap as tm
assert "numpy" not in sys.modules
tm.Run(tm.datasets.digits().X).step(2)
print([name for name in ("pandas", "sklearn", "pynndescent", "datashader", "holoviews") if name in sys.modules])
"""
    assert run("-c", script).strip() == "[]"
