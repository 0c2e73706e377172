package git

import "bytes"

// cursor reads git's binary files. Past the end, each read gives the zero value.
type cursor struct{ rest []byte }

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.rest = nil
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// number reads a big-endian number of so many bytes.
func (c *cursor) number(size int) (n int) {
	for _, b := range c.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

// varint reads git's own variable-length number, in which each further byte also adds one.
func (c *cursor) varint() int {
	b := c.number(1)
	n := b & 0x7f
	for b&0x80 != 0 {
		b = c.number(1)
		n = (n+1)<<7 | b&0x7f
	}
	return max(n, 0)
}

// text reads up to a zero byte, and skips that.
func (c *cursor) text() string {
	text := c.take(bytes.IndexByte(c.rest, 0))
	c.take(1)
	return string(text)
}
