from teamgraph_contracts import timestamps  # TEMP-ALIAS

Moment = timestamps.Timestamp  # TEMP-ALIAS
LastMoment = timestamps.EndTimestamp  # TEMP-ALIAS
