# Every type of auth, paging and delta, and every key.
sources:
  crm:
    base_url: https://api.example.com
    schedule: 60 MINUTES
    headers: {Accept: application/vnd.api+json}
    hosts: [files.example.com]
    timeout: 30 seconds
    retries: 0
    rate_limit: 10 per second
    time_budget: 1 hour
    auth: {type: basic, user: api_user, password: api_pwd}
    endpoints:
      - path: /a
        table: A
        primary_key: [id, part]
        records: value
        method: POST
        params: {all: true}
        body: {q: 1}
        send_in: query
        empty_on: [404, no_list]
        sweep: never
        delta: {key: at, type: timestamp, param: q, template: "at>{value}", start: "2024-01-31", nulls: {at: none}, lookback: 1 day, format: epoch}
        paging: {type: cursor, next: next, param: at, size: 10, size_param: limit, more: more}
        children:
          - {path: "/a/{id}", table: B, primary_key: id, paging: {type: single}}
      - {path: /c, table: C, primary_key: id, delta: {key: rev, type: integer, lookback: 5}, paging: {type: odata, literals: {id: "{value}"}}}
      - {path: /d, table: D, primary_key: id, paging: {type: keyset, after: {max_id: id}, descending: true}}
      - {path: /e, table: E, primary_key: id, paging: {type: next_url, next: next}}
      - {path: /f, table: F, primary_key: id, paging: {type: link_header}}
      - {path: /g, table: G, primary_key: id, paging: {type: offset, param: skip, start: 1}}
      - {path: /h, table: H, primary_key: id, paging: {type: page, param: page, recheck: false, last: done}}
  crm_none: {base_url: "https://a.example.com", schedule: 1 HOUR, endpoints: [], auth: {type: none}}
  crm_bearer: {base_url: "https://a.example.com", schedule: 1 HOUR, endpoints: [], auth: {type: bearer, token: api_pwd, secret_headers: {A: api_user}, secret_params: {b: api_user}}}
  crm_key: {base_url: "https://a.example.com", schedule: 1 HOUR, endpoints: [], auth: {type: api_key, key: api_pwd, header: K, prefix: "T "}}
  crm_client:
    base_url: https://a.example.com
    schedule: 1 HOUR
    endpoints: []
    auth: {type: oauth_client_credentials, token_url: "https://id.example.com/t", client_id: api_user, client_secret: api_pwd, scope: read}
  crm_refresh:
    base_url: https://a.example.com
    schedule: 1 HOUR
    endpoints: []
    auth: {type: oauth_refresh_token, token_url: "https://id.example.com/t", client_id: api_user, refresh_token: api_pwd, client_auth: basic, params: {a: b}}
