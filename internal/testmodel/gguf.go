package testmodel

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/x448/float16"
)

// Numbers that GGUF version 3 fixes.
const (
	valueUint32  = 4
	valueInt32   = 5
	valueFloat32 = 6
	valueBool    = 7
	valueString  = 8
	valueArray   = 9

	tensorF32 = 0
	tensorQ8  = 8
	fileQ8    = 7

	alignment = 32
	q8Block   = 32 // Weights that share one 16-bit scale.
)

var little = binary.LittleEndian

type metadata map[string]any

// under returns m with each key put under a prefix.
func (m metadata) under(prefix string) metadata {
	out := metadata{}
	for key, value := range m {
		out[prefix+"."+key] = value
	}
	return out
}

// A tensor is a matrix, or a vector if it has one row.
type tensor struct {
	name          string
	rows, columns int
	fill          func([]float32) error // Called once, in the order of the file.
}

func (t tensor) quantized() bool { return t.rows > 1 && t.columns%q8Block == 0 }

// size is the room that t takes in the file, with padding.
func (t tensor) size() int {
	if t.quantized() {
		return aligned(t.rows * t.columns / q8Block * (2 + q8Block))
	}
	return aligned(t.rows * t.columns * 4)
}

func aligned(n int) int { return (n + alignment - 1) / alignment * alignment }

func padded(b []byte) []byte { return append(b, make([]byte, aligned(len(b))-len(b))...) }

// writeGGUF writes a model, holding one tensor in memory at a time. Later metadata overrides earlier.
func writeGGUF(w io.Writer, tensors []tensor, layers ...metadata) error {
	meta := metadata{"general.file_type": fileQ8, "general.quantization_version": 2}
	for _, layer := range layers {
		maps.Copy(meta, layer)
	}
	out, err := header(meta, tensors)
	if err != nil {
		return err
	}
	if _, err := w.Write(out); err != nil {
		return err
	}
	var values []float32
	for _, t := range tensors {
		values = slices.Grow(values[:0], t.rows*t.columns)[:t.rows*t.columns]
		if err := t.fill(values); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		if out = out[:0]; t.quantized() {
			out = appendQ8(out, values)
		} else {
			out = appendEach(out, values, appendFloat)
		}
		if _, err := w.Write(padded(out)); err != nil {
			return err
		}
	}
	return nil
}

func header(meta metadata, tensors []tensor) ([]byte, error) {
	b := appendInt([]byte("GGUF"), 3)
	b = appendSize(appendSize(b, len(tensors)), len(meta))
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if b = appendValue(appendString(b, key), meta[key]); b == nil {
			return nil, fmt.Errorf("%s: a %T cannot be written to a GGUF", key, meta[key])
		}
	}
	offset := 0
	for _, t := range tensors {
		dimensions, kind := []int{t.columns, t.rows}, tensorF32
		if t.rows == 1 {
			dimensions = dimensions[:1]
		}
		if t.quantized() {
			kind = tensorQ8
		}
		b = appendEach(appendInt(appendString(b, t.name), len(dimensions)), dimensions, appendSize)
		b = appendSize(appendInt(b, kind), offset)
		offset += t.size()
	}
	return padded(b), nil
}

// appendValue appends a value after its type, or returns nil if GGUF has no such type.
func appendValue(b []byte, value any) []byte {
	array := func(kind, length int) []byte { return appendSize(appendInt(appendInt(b, valueArray), kind), length) }
	switch v := value.(type) {
	case int:
		return appendInt(appendInt(b, valueUint32), v)
	case float64:
		return appendFloat(appendInt(b, valueFloat32), float32(v))
	case string:
		return appendString(appendInt(b, valueString), v)
	case bool:
		if v {
			return append(appendInt(b, valueBool), 1)
		}
		return append(appendInt(b, valueBool), 0)
	case []int:
		return appendEach(array(valueInt32, len(v)), v, appendInt)
	case []string:
		return appendEach(array(valueString, len(v)), v, appendString)
	}
	return nil
}

func appendInt(b []byte, n int) []byte       { return little.AppendUint32(b, uint32(n)) }
func appendSize(b []byte, n int) []byte      { return little.AppendUint64(b, uint64(n)) }
func appendFloat(b []byte, f float32) []byte { return little.AppendUint32(b, math.Float32bits(f)) }
func appendString(b []byte, s string) []byte { return append(appendSize(b, len(s)), s...) }

func appendEach[T any](b []byte, items []T, appendOne func([]byte, T) []byte) []byte {
	for _, item := range items {
		b = appendOne(b, item)
	}
	return b
}

// appendQ8 appends values as Q8_0: each block is a scale, then one signed byte a weight.
func appendQ8(b []byte, values []float32) []byte {
	for block := range slices.Chunk(values, q8Block) {
		var peak, inverse float32
		for _, v := range block {
			peak = max(peak, v, -v)
		}
		scale := peak / math.MaxInt8
		if scale != 0 {
			inverse = 1 / scale
		}
		b = little.AppendUint16(b, float16.Fromfloat32(scale).Bits())
		for _, v := range block {
			b = append(b, byte(int8(math.Round(float64(v*inverse)))))
		}
	}
	return b
}
