"""Builds the zip that Weka's package manager installs. It needs no Java."""

import io
import sys
import zipfile
from datetime import date
from xml.sax.saxutils import escape

from pyweka_moea.files import PathLike, replacing
from pyweka_moea.version import __version__
from pyweka_moea.weka.locations import JAR


def _description() -> str:
    entries = {
        "PackageName": "pyweka-moea",
        "Version": __version__,
        "Date": date.today().isoformat(),
        "Title": "Multi-objective rule learners",
        "Category": "Classification",
        "Author": "The pyweka-moea maintainers",
        "Maintainer": "The pyweka-moea maintainers",
        "License": "GPL 3",
        "Description": "Scorecards, rule lists, voting rules and HIDER*. They train in Python and predict in Java.",
        "PackageURL": "file:pyweka-moea.zip",
        "Depends": "weka (>=3.8.0)",
    }
    return "".join(f"{key}={value}\n" for key, value in entries.items())


def write_package(path: PathLike) -> None:
    """The jar in the package remembers this Python, and trains with it."""
    jar = io.BytesIO(JAR.read_bytes())
    with zipfile.ZipFile(jar, "a") as archive:
        archive.writestr(
            "pywekamoea/python.xml",
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">\n'
            f'<properties><entry key="python">{escape(sys.executable)}</entry></properties>\n',
        )
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("Description.props", _description())
        package.writestr(JAR.name, jar.getvalue())
