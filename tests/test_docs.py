import re
import shlex
import shutil

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    """Each block's language and code, and the text block that directly follows it, if one does."""
    pattern = r"^```(\w+)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def assert_shown_was_printed(shown, printed):
    """A line of three dots stands for any lines. A column of seconds may differ."""
    if re.search(r"Secs$", shown, re.MULTILINE):
        shown, printed = (re.sub(r" +\d+\.\d\d$", "", text, flags=re.MULTILINE) for text in (shown, printed))
    position = 0
    for part in re.split(r"^ *\.\.\.\n", shown, flags=re.MULTILINE):
        assert part in printed[position:], printed
        position = printed.index(part, position) + len(part)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if {"sh", "python"} & {block[0] for block in blocks(p)}], ids=lambda page: page.name
)
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "arff", tmp_path / "arff")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code, shown in blocks(page):
        printed = ""
        # Java keeps the folder in which it started.
        code = code.replace('load_any_file("arff', f'load_any_file("{tmp_path.as_posix()}/arff')
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "toml":
            (tmp_path / "plan.toml").write_text(code)
        elif language == "sh":
            for line in code.replace("\\\n", "").replace("python3 run.py", "pyweka-moea").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                ran = cli(*arguments)
                assert (program, ran.status) == ("pyweka-moea", 3 * line.endswith("# exits with 3")), ran.err
                printed += ran.out
        assert_shown_was_printed(shown, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_parameter_as_declared(cli):
    assert (ROOT / "docs" / "reference" / "parameters.md").read_text("utf-8") == cli("learners", "--markdown").out
