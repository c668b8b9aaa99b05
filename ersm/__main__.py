from ersm.cli.commands import main

main()
