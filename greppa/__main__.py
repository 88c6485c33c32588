from greppa.cli import main

main()
