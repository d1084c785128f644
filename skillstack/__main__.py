from skillstack.commands.cli import main

main()
