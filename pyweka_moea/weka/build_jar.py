"""Builds the committed jar: `python -m pyweka_moea.weka.build_jar`. Only this needs a Java compiler."""

import hashlib
import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

from pyweka_moea.learners.parameters.declaration import Parameter, parameters_of
from pyweka_moea.learners.registry import LEARNERS, Learner
from pyweka_moea.weka.locations import JAR, weka_jars

SOURCES = Path(__file__).with_name("java")
SOURCE_HASH = "META-INF/sources.sha256"
COMPILER = "META-INF/compiler.txt"
_PRIMITIVES = {
    "whole": ("int", "Integer.parseInt"),
    "real": ("double", "Double.parseDouble"),
    "boolean": ("boolean", "Boolean.parseBoolean"),
}


def _property(parameter: Parameter, index: int) -> str:
    """A bean property, from which the Explorer makes an editor. One that may be unset is text, and blank for none."""
    name = parameter.name.title().replace("_", "")
    own = f"PARAMETERS[{index}]"
    bean_name = name if name[:2].isupper() else name[0].lower() + name[1:]  # the JavaBeans rule
    java_type = "String"
    getter = f"valueOf({own})"
    text = "value"
    if parameter.kind == "choice" and parameter.default is not None:
        java_type = "weka.core.SelectedTag"
        text = "value.getSelectedTag().getIDStr()"
        getter = f"new {java_type}({getter}, {own}.tags)"
    elif parameter.kind in _PRIMITIVES and parameter.default is not None:
        java_type, parse = _PRIMITIVES[parameter.kind]
        getter = f"{parse}({getter})"
        text = "String.valueOf(value)"
    return f"""
  public {java_type} get{name}() {{ return {getter}; }}
  public void set{name}({java_type} value) {{ assign({own}, {text}); }}
  public String {bean_name}TipText() {{ return {own}.help; }}
"""


def learner_source(learner: Learner) -> str:
    parameters = [p for p in parameters_of(learner.settings) if p.kind != "seed"]
    declarations = "".join(
        f"    new Parameter({json.dumps([p.flag, p.kind, p.spell(p.default), p.full_help, *p.choices])[1:-1]}),\n"
        for p in parameters
    )
    return f"""package weka.classifiers.rules;

import pywekamoea.Parameter;

public class {learner.java_name} extends pywekamoea.PythonTrainedClassifier {{
  private static final long serialVersionUID = 1L;
  private static final Parameter[] PARAMETERS = {{
{declarations}  }};

  @Override protected Parameter[] parameters() {{ return PARAMETERS; }}
  public String globalInfo() {{ return {json.dumps(learner.settings.__doc__)}; }}
  public static void main(String[] arguments) {{ runClassifier(new {learner.java_name}(), arguments); }}
{"".join(_property(parameter, index) for index, parameter in enumerate(parameters))}}}
"""


def sources() -> dict[str, str]:
    written = {path.name: path.read_text(encoding="utf-8") for path in sorted(SOURCES.rglob("*.java"))}
    return written | {f"{learner.java_name}.java": learner_source(learner) for learner in LEARNERS}


def source_hash() -> str:
    return hashlib.sha256(json.dumps(sources()).encode()).hexdigest()


def build(jar: Path) -> None:
    compiler = subprocess.run(["javac", "-version"], capture_output=True, text=True, check=True).stdout
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(jar, "w") as archive:
        for name, text in sources().items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        weka = next(path for path in weka_jars() if path.name == "weka.jar")
        command = ["javac", "--release", "8", "-Xlint:-options", "-cp", str(weka), "-d", ".", *sources()]
        subprocess.run(command, cwd=scratch, check=True)
        entries = {SOURCE_HASH: source_hash().encode(), COMPILER: compiler.encode()}
        for path in sorted(Path(scratch).rglob("*.class")):
            entries[path.relative_to(scratch).as_posix()] = path.read_bytes()
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated, so builds repeat exactly


if __name__ == "__main__":
    build(JAR)
