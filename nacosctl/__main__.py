from nacosctl.cli import main

main()
