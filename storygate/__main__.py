from storygate.cli.main import main

main()
