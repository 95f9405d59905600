"""Routes in the editor: lenses, symbols and the listing. Nothing here runs until the editor asks."""
