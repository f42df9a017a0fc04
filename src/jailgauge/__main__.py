from jailgauge.cli import main

main()
