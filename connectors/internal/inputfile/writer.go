package inputfile

// Writer says whether any program has a file open for writing.
type Writer int

const (
	// WriterUnknown means that the system does not tell. Linux tells the file's owner, and a process with CAP_LEASE.
	WriterUnknown Writer = iota
	// WriterOpen means that more may be written at any time, however long the file has been quiet.
	WriterOpen
	// WriterClosed means that no program on this machine has it open for writing.
	WriterClosed
)
