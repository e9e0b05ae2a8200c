from training.site.commands import main

main()
