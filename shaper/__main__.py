from shaper.cli import main

raise SystemExit(main())
