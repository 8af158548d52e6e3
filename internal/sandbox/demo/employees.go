package demo

import (
	"encoding/json"
	"fmt"
	"strconv"
)

const (
	firstCount      = 1200
	addedPerVisit   = 5
	changedPerVisit = 3
)

// record has values that are a json.Number, a string or nil.
type record map[string]any

var (
	titles      = []string{"Analyst", "Engineer", "Chargé d'affaires", "Accountant", "Designer", "Buyer", `Technician, "field"`}
	departments = []string{"Finance", "R&D", "Operations", "Sales", "People"}
	offices     = []any{"Perth", "Zürich", "São Paulo", "東京", "Kraków", nil}
)

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

func employee(id, revision int) record {
	return record{
		"Id": number(id), "SysRevID": number(revision),
		"Title": titles[id%len(titles)], "Department": departments[id%len(departments)], "Office": offices[id%len(offices)],
		"HourlyRate": json.Number(fmt.Sprintf("%d.%02d", 30+id%45+(revision-id)/100, revision*37%100)),
	}
}

// employees returns the records after so many earlier visits. Each visit is followed by a few raises and hires,
// and each of those takes the next revision.
func employees(earlier int) []record {
	var all []record
	revision := 0
	hire := func(count int) {
		for range count {
			revision++
			all = append(all, employee(len(all)+1, revision))
		}
	}
	hire(firstCount)
	for visit := range earlier {
		for i := range changedPerVisit {
			revision++
			index := (visit*changedPerVisit + i) * 97 % firstCount
			all[index] = employee(index+1, revision)
		}
		hire(addedPerVisit)
	}
	return all
}
