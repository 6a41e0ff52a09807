from dodo_flow.cli.main import main

main()
