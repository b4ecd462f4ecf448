from teamgraph_cli.main import main

main()
