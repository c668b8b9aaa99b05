from ersm_tui.launch import main

main()
