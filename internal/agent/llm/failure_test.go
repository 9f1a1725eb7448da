package llm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAServersFailureKeepsItsCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{400, `{"error": {"message": "no tools"}}`, "400 Bad Request: no tools"},
		{400, `{"error": "no tools"}`, "400 Bad Request: no tools"},
		{422, `{"detail": "no tools"}`, "Entity: no tools"},
		{500, "it broke\n", "Error: it broke"},
		{400, `{"error": {"code": "context_length_exceeded", "message": "long"}}`, "window: long"},
		{200, "event: error\ndata: " + `{"error": {"message": "Context size has been exceeded."}}` + "\n\n", "window: Context size has been exceeded."},
		{200, `{"choices": []}`, "did not stream a reply"},
		{200, "data: " + `{"choices": [{"delta": {}, "finish_reason": "abort"}]}` + "\n\n", `with "abort"`},
	} {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		_, err := New(web.URL, "").Complete(t.Context(), Request{}, func(Delta) {})
		if web.Close(); !strings.HasSuffix(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v", c.body, err)
		}
	}
}
