package wire

// OrZero returns an optional value, or its type's zero.
func OrZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// OrNull returns a string that JSON writes as null when it is empty.
func OrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
