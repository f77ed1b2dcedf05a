from rmacheck.cli import main

main()
