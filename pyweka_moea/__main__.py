from pyweka_moea.cli.main import main

raise SystemExit(main())
