import sys
from argparse import Namespace

from pyweka_moea.bridge.weka_package import write_package


def run(arguments: Namespace) -> None:
    write_package(arguments.output)
    print(f"Wrote {arguments.output}, which trains with {sys.executable}.")
    print("Install it with File/URL in Weka's package manager, or with:")
    print(f"  java -cp weka.jar weka.core.WekaPackageManager -offline -install-package {arguments.output}")
