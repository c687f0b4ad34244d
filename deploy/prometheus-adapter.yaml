# The configuration of prometheus-adapter that gives kubernetes.yaml its two metrics.
rules:
  # The seconds that requests spend in the server in each second are the mean number in it.
  - name: {matches: ^keener_threads$, as: keener_requests_per_thread}
    seriesQuery: keener_threads{namespace!="",pod!=""}
    resources: {template: <<.Resource>>}
    metricsQuery: >-
      sum by (<<.GroupBy>>) (rate(nv_inference_request_duration_us{<<.LabelMatchers>>}[1m])) / 1e6
      / sum by (<<.GroupBy>>) (keener_threads{<<.LabelMatchers>>})
  - name: {matches: ^keener_refusals_total$, as: keener_refusals_per_second}
    seriesQuery: keener_refusals_total{namespace!="",pod!=""}
    resources: {template: <<.Resource>>}
    metricsQuery: sum by (<<.GroupBy>>) (rate(keener_refusals_total{<<.LabelMatchers>>}[1m]))
