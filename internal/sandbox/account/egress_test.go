package account

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNetworkRuleEntries(t *testing.T) {
	for _, c := range []struct {
		entry, host string
		port        int
		want        bool
	}{
		{"API.example.com", "api.example.com", 443, true},
		{"api.example.com", "api.example.com", 80, false},
		{"api.example.com", "api.example.com.example.net", 443, false},
		{"api.example.com:80", "api.example.com", 443, false},
		{"api.example.com:80", "api.example.com", 0, true},
		{"api.example.com:0", "api.example.com", 8080, true},
		{"api.example.com:80-90", "api.example.com", 90, true},
		{"api.example.com:80-90", "api.example.com", 91, false},
		{"*.example.com", "api.example.com", 443, true},
		{"*.example.com", "example.com", 443, false},
		{"*.example.com", "eu.api.example.com", 443, false},
		{"api-*.example.com", "api-eu.example.com", 443, true},
		{"0.0.0.0", "example.net", 443, true},
		{"0.0.0.0:80", "example.net", 443, false},
	} {
		assert.Equal(t, c.want, admits(c.entry, c.host, c.port), "%+v", c)
	}
}
