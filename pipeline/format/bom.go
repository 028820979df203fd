package format

import "bytes"

// BOM is the byte order mark of UTF-8, which some Windows programs put at the start of a text.
const BOM = "\uFEFF"

// TrimBOM returns text without a leading [BOM]. Unlike a decoder, it leaves bytes that are not UTF-8 as they are.
func TrimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte(BOM)) }
