import shlex
import sys
from argparse import Namespace

from pyweka_moea.weka.locations import java_home, weka_jars
from pyweka_moea.weka.weka_package import write_package


def run(arguments: Namespace) -> None:
    write_package(arguments.output)
    java = [java_home() / "bin" / "java", "-cp", weka_jars()[0].with_name("*")]
    install = ["weka.core.WekaPackageManager", "-offline", "-install-package", arguments.output]
    print(f"Wrote {arguments.output}, which trains with {sys.executable}.")
    print("Install it with File/URL in Weka's package manager, or with:")
    print("  " + shlex.join(map(str, java + install)))
