from typing import Any

from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    show = add("show", "print a saved model and its front")
    show.add_argument("model", metavar="MODEL.json")
    show.add_argument("--sql", action="store_true", help="print a rule list as a SQL CASE expression")
    show.add_argument("--plot", nargs="?", const="", metavar="FILE", help="draw the front (default: MODEL.png)")
    show.add_argument("-o", "--output", metavar="MODEL.json", help="save the front with this model chosen")
    add_choosing(show)
