"""Runs pyweka-moea from a clone, setting up .venv the first time.

python3 run.py evaluate arff/iris.arff    any pyweka-moea command
python3 run.py test                       the tests; further arguments go to pytest
"""

import ast
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = "constraints.txt"  # the versions that were tested; its first lines say how to make it again
PYTEST = ["pytest", "-n", "2", "--dist", "loadfile"]  # a file stays with one worker, which builds its fixtures once
# uv does not read pip's settings, such as a company's mirror, so they are handed on.
UV_SETTINGS = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "constraint": "UV_CONSTRAINT",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "proxy": "HTTPS_PROXY",
}


def run(*command: object, **variables: str) -> "subprocess.CompletedProcess[str]":
    """The user's own variables win over those given."""
    words, environment = list(map(str, command)), {**variables, **os.environ}
    return subprocess.run(words, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def pip_settings(pip: "list[object]") -> "dict[str, str]":
    """By name. As in pip, a variable wins over the section for `install`, and that over the global one."""
    lines = run(*pip, "config", "list").stdout.splitlines()
    settings = {}
    for section in ("global.", "install.", ":env:."):
        for line in lines:
            if line.startswith(section):
                name, _, value = line[len(section) :].partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def install_with_uv(project: "list[str]") -> bool:
    """Python's own pip fetches uv, since putting another pip in .venv first would take as long as all the rest."""
    has_pip = importlib.util.find_spec("pip") is not None
    if not has_pip:
        run(PYTHON, "-m", "ensurepip")
    pip: list[object] = [sys.executable if has_pip else PYTHON, "-m", "pip"]
    settings, folder = pip_settings(pip), ENVIRONMENT / "uv"
    fetching = ["install", "--upgrade", "--only-binary", ":all:", "--target", folder, "uv"]
    if "no-index" in settings or run(*pip, *fetching).returncode:
        return False
    uv = shutil.which("uv", path=os.pathsep.join(str(folder / name) for name in ("bin", "Scripts")))
    variables = {
        variable: ("," if name == "find-links" else " ").join(settings[name].split())
        for name, variable in UV_SETTINGS.items()
        if settings.get(name)
    }
    as_pip_does = ["--index-strategy", "unsafe-best-match"]  # the best version that any of the indexes has
    command = [uv, "pip", "install", "--python", PYTHON, *as_pip_does, "pip", *project]
    return uv is not None and not run(*command, **variables).returncode


def install(for_tests: bool) -> None:
    """A stamp records what was installed, so that later runs start at once."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + (ROOT / CONSTRAINTS).read_bytes()).hexdigest()
    stamp = ENVIRONMENT / ("installed-for-tests" if for_tests else "installed")
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv; this happens once.", file=sys.stderr, flush=True)
    venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    project = ["--editable", ".[test]" if for_tests else "."]
    tested = ["--constraint", CONSTRAINTS, *project]
    if not install_with_uv(tested):  # uv is several times as quick, but has no build for some machines
        run(PYTHON, "-m", "ensurepip")
        pip = run(PYTHON, "-m", "pip", "install", *tested)
        if pip.returncode:
            print("The tested versions do not install here, so pip is choosing others.", file=sys.stderr, flush=True)
            pip = run(PYTHON, "-m", "pip", "install", "--prefer-binary", *project)
        if pip.returncode:
            sys.exit(f"{pip.stdout[-3000:]}\npip could not install the project.")
    stamp.write_text(wanted)
    (ENVIRONMENT / "installed").write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pyweka-moea needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    install(testing)
    if testing:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *([*PYTEST, *arguments[1:]] if testing else ["pyweka_moea", *arguments])]
    return subprocess.call(command) if os.name == "nt" else os.execv(PYTHON, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
