"""What an attempt's steps, the controls around it and its verdict show. Nothing here makes a call or reads a file."""
