//go:build !linux

package inputfile

import "os"

// WriterOf looks for a writer of a file that is open for reading.
func WriterOf(*os.File) Writer { return WriterUnknown }
