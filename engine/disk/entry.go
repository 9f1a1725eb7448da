package disk

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"

	"tcserve/vocab"
)

// A Key says which state an entry holds.
type Key struct {
	Tokens []vocab.Token // All the tokens that led to the state.
	// Start is the position of the first token whose attention cells the entry holds. For a
	// snapshot, which holds none, it is len(Tokens).
	Start int
}

// A header begins a file, in little-endian order. The key's tokens follow, then the state.
type header struct {
	Start, Tokens uint32
	Checksum      uint32 // CRC-32C of the state. The file's name vouches for the key.
}

// maxKeyTokens is beyond any model's window. It keeps a damaged header from costing memory.
const maxKeyTokens = 1 << 24

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("the cache entry is damaged")
)

func digest(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// encode returns what precedes a state with the given checksum in its file.
func (k Key) encode(checksum uint32) []byte {
	out, _ := binary.Append(nil, binary.LittleEndian, header{uint32(k.Start), uint32(len(k.Tokens)), checksum})
	out, _ = binary.Append(out, binary.LittleEndian, k.Tokens) // Fixed-size values cannot fail.
	return out
}

// readKey reads a file up to its state.
func readKey(r io.Reader) (key Key, checksum uint32, err error) {
	var h header
	if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
		return Key{}, 0, err
	}
	if h.Tokens == 0 || h.Tokens > maxKeyTokens || h.Start > h.Tokens {
		return Key{}, 0, errDamaged
	}
	key = Key{Tokens: make([]vocab.Token, h.Tokens), Start: int(h.Start)}
	return key, h.Checksum, binary.Read(r, binary.LittleEndian, key.Tokens)
}
