// Package reload tests changing a running agent, and looking into it first, with the installed command.
package reload
