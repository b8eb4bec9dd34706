from iquery.app.cli import main

main()
