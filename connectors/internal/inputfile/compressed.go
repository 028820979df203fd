package inputfile

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxWindow is the most memory that a zstd file may ask for. It is the limit of the zstd command too.
const maxWindow = 128 << 20

// compression is a format of compressed files.
type compression struct {
	name      string
	extension string
	magic     *regexp.Regexp                     // matches a file's first bytes, in hex
	open      func(io.Reader) (io.Reader, error) // nil for a format that is only recognized
}

var compressions = []compression{
	{"gzip", ".gz", regexp.MustCompile(`^1f8b08`), openGzip},
	{"zstd", ".zst", regexp.MustCompile(`^28b52ffd`), openZstd},
	{"bzip2", ".bz2", regexp.MustCompile(`^425a683.314159265359`), openBzip2},
	{"xz", ".xz", regexp.MustCompile(`^fd377a585a00`), nil},
	{"lz4", ".lz4", regexp.MustCompile(`^04224d18`), nil},
	{"zip", ".zip", regexp.MustCompile(`^504b0304`), nil},
}

func openGzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }

func openBzip2(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }

// openZstd returns a decoder that has no goroutines, and so need not be closed.
func openZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

func compressionNamed(path string) *compression {
	i := slices.IndexFunc(compressions, func(c compression) bool { return strings.EqualFold(filepath.Ext(path), c.extension) })
	if i < 0 {
		return nil
	}
	return &compressions[i]
}

// compressionOf goes by a file's first bytes, or else by its name. It returns nil for a plain file.
func compressionOf(path string, file io.ReaderAt) *compression {
	var head [10]byte
	n, _ := file.ReadAt(head[:], 0) // an error shows again when the content is read
	digits := fmt.Sprintf("%x", head[:n])
	for i, c := range compressions {
		if c.magic.MatchString(digits) {
			return &compressions[i]
		}
	}
	return compressionNamed(path)
}

// CompressedExtensions returns how the names of compressed files end.
func CompressedExtensions() (extensions []string) {
	for _, c := range compressions {
		extensions = append(extensions, c.extension)
	}
	return extensions
}

// HasCompressedName reports whether path ends in the extension of a compressed file, such as ".gz".
func HasCompressedName(path string) bool { return compressionNamed(path) != nil }

// IsCompressed reports whether a file's first bytes or its name say that it is compressed.
func IsCompressed(path string, file io.ReaderAt) bool { return compressionOf(path, file) != nil }

// Decompress returns the content of the first size bytes of a compressed file. Reading fails once ctx ends, and with
// [io.ErrUnexpectedEOF] if the file is incomplete. Damage can give wrong bytes before it gives an error, so read
// to the end once before using any.
func Decompress(ctx context.Context, path string, file io.ReaderAt, size int64) io.Reader {
	d := &decompressor{ctx: ctx, format: compressionOf(path, file)}
	switch {
	case d.format == nil:
		d.err = errors.New("it is no longer a compressed file")
	case d.format.open == nil:
		d.err = fmt.Errorf("it is compressed with %s, which cannot be read; use gzip, zstd or bzip2", d.format.name)
	case size == 0:
		d.err = d.invalid(io.ErrUnexpectedEOF)
	default:
		var err error
		d.content, err = d.format.open(bufio.NewReaderSize(io.NewSectionReader(file, 0, size), 64<<10))
		if err != nil {
			d.err = d.invalid(err)
		}
	}
	return d
}

type decompressor struct {
	ctx     context.Context
	format  *compression
	content io.Reader
	err     error
}

func (d *decompressor) Read(buffer []byte) (int, error) {
	if d.err != nil {
		return 0, d.err
	}
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := d.content.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.invalid(err)
	}
	return n, err
}

func (d *decompressor) invalid(err error) error {
	if errors.Is(err, io.EOF) { // within a header
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("it is not a valid %s file: %w", d.format.name, err)
}
