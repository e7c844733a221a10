"""Runs pyweka-moea from a clone, setting up .venv the first time.

python3 run.py evaluate arff/iris.arff    any pyweka-moea command
python3 run.py test                       the tests; further arguments go to pytest
"""

import ast
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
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


def python(*arguments: str, **variables: str) -> "subprocess.CompletedProcess[str]":
    """Run a module of the environment. The user's own variables win over those given."""
    command, environment = [str(PYTHON), "-m", *arguments], {**variables, **os.environ}
    return subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def pip_settings() -> "dict[str, str]":
    """By name. As in pip, a variable wins over the section for `install`, and that over the global one."""
    lines = python("pip", "config", "list").stdout.splitlines()
    settings = {}
    for section in ("global.", "install.", ":env:."):
        for line in lines:
            if line.startswith(section):
                name, _, value = line[len(section) :].partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def install_with_uv(project: "list[str]") -> bool:
    settings = pip_settings()
    if "no-index" in settings or python("pip", "install", "--only-binary", ":all:", "uv").returncode:
        return False
    variables = {
        variable: ("," if name == "find-links" else " ").join(settings[name].split())
        for name, variable in UV_SETTINGS.items()
        if settings.get(name)
    }
    as_pip_does = ["--index-strategy", "unsafe-best-match"]  # the best version that any of the indexes has
    return not python("uv", "pip", "install", "--python", str(PYTHON), *as_pip_does, *project, **variables).returncode


def install(for_tests: bool) -> None:
    """A stamp records what was installed, so that later runs start at once."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / ("installed-for-tests" if for_tests else "installed")
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv; this happens once.", file=sys.stderr, flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    project = ["--editable", ".[test]" if for_tests else "."]
    # uv is several times as quick. Where it has no build, or picks a source that does not compile, pip can still
    # take an older wheel.
    if not install_with_uv(project):
        pip = python("pip", "install", "--prefer-binary", *project)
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
    command = [str(PYTHON), "-m", *(["pytest", "-n", "2", *arguments[1:]] if testing else ["pyweka_moea", *arguments])]
    return subprocess.call(command) if os.name == "nt" else os.execv(PYTHON, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
