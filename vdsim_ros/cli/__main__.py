from vdsim_ros.cli.main import main

main()
