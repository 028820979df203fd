package fileformat

import "github.com/sluice-stream/sluice/pipeline/format"

// plain writes files that are nothing but their records. Each block is a whole stream of the codec, such as a gzip
// member, and readers join them.
type plain struct {
	format.Encoder
	extension string
	codec     codec
	block     []byte
}

// plainFile returns the constructor for files whose records are in the format of this name.
func plainFile(name, extension string) func(codec) (Encoder, error) {
	return func(c codec) (Encoder, error) {
		records, err := format.NewEncoder(name, format.Options{})
		if err != nil {
			return nil, err
		}
		return &plain{Encoder: records, extension: extension, codec: c}, nil
	}
}

func (p *plain) Extension() string { return p.extension + p.codec.extension }
func (p *plain) Header() []byte    { return nil }

func (p *plain) Block(records []byte, _ int) (_ []byte, err error) {
	if p.codec.compress == nil {
		return records, nil
	}
	p.block, err = p.codec.compress(p.block[:0], records)
	return p.block, err
}
