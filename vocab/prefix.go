package vocab

// CommonPrefix returns how many tokens, or bytes, two sequences share at their start.
func CommonPrefix[T Token | byte](a, b []T) int {
	n := min(len(a), len(b))
	for i := range n {
		if a[i] != b[i] {
			return i
		}
	}
	return n
}
