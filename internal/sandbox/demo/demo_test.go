package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQueries(t *testing.T) {
	handler := newHandler(func() (int, error) { return 1, nil })
	for query, want := range map[string]string{
		"$top=2":                                                                    "[1 2]",
		"$orderby=SysRevID desc&$top=1":                                             "[1205]",
		"$orderby=Department desc, Id&$top=2":                                       "[3 8]",
		"$filter=SysRevID ne null&$skip=1204":                                       "[1205]",
		"$filter=SysRevID eq null and (Id gt 7)":                                    "[]",
		"$filter=SysRevID gt 1200&$orderby=SysRevID":                                "[1 98 195 1201 1202 1203 1204 1205]",
		"$filter=SysRevID gt 1207 or (SysRevID eq 1207 and Id gt 7)":                "[1204 1205]",
		"$filter=Id le 2 or Id ge 5 and Id lt 6":                                    "[1 2 5]",
		"$filter=Office eq null and Id lt 12":                                       "[5 11]",
		"$filter=Office lt 'S' and Id lt 7":                                         "[4 6]",
		"$filter=Title eq 'Chargé d''affaires' and HourlyRate lt 39.5 and Id lt 45": "[2 9]",
		"$filter=Id eq 'x'":                                                         "400", "$filter=(Id eq 1": "400", "$filter=Id eq 1 1": "400", "$filter=Name eq 1": "400",
		"$orderby=Id down": "400", "$top=-1": "400", "$expand=x": "400",
	} {
		values, err := url.ParseQuery(query)
		require.NoError(t, err)
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v2/employees?"+values.Encode(), nil), httptest.NewRecorder()
		request.SetBasicAuth("u", "p")
		handler.ServeHTTP(response, request)
		var body struct{ Value []struct{ ID int } }
		require.NoError(t, json.Unmarshal(response.Body.Bytes(), &body))
		ids := []int{}
		for _, found := range body.Value {
			ids = append(ids, found.ID)
		}
		got := fmt.Sprint(ids)
		if response.Code != http.StatusOK {
			got = fmt.Sprint(response.Code)
		}
		assert.Equal(t, want, got, query)
	}
}
