-- Passes each study on to the node that its Study Instance UID selects. Orthanc's storage is the
-- queue: an image is deleted only once its node has acknowledged it, so restarts lose nothing.

local nodes = {}
for host, port in os.getenv('ORBITD_NODES'):gmatch('(%S+):(%d+)') do
  table.insert(nodes, {host = host, port = tonumber(port)})
end

local function get(path)
  return ParseJson(RestApiGet(path))
end

local function node_of(study_uid)
  local digest = 0
  for at = 1, #study_uid do
    digest = (digest * 1000003 + study_uid:byte(at)) % 2147483647
  end
  return nodes[digest % #nodes + 1]
end

-- A node sees the titles that the sender used, so its sources, rules and ORBITD_NOW work as ever.
local function send(group, node)
  local peer = {AET = group.called, Host = node.host, Port = node.port}
  RestApiPut('/modalities/node', DumpJson(peer, true))
  local request = {Resources = group.ids, LocalAet = group.calling}
  local answer = RestApiPost('/modalities/node/store', DumpJson(request, true))
  RestApiDelete('/modalities/node')
  return answer ~= nil
end

local function by_titles(instances)
  local groups = {}
  for _, instance in ipairs(instances) do
    local origin = get('/instances/' .. instance.ID .. '/metadata?expand')
    local called = origin.CalledAET == 'ORBITD_NOW' and 'ORBITD_NOW' or 'ORBITD'
    local key = called .. '\\' .. origin.RemoteAET
    groups[key] = groups[key] or {called = called, calling = origin.RemoteAET, ids = {}, files = {}}
    table.insert(groups[key].ids, instance.ID)
    groups[key].files[instance.ID] = instance.FileUuid
  end
  return groups
end

local function forward_study(study, node)
  local sent = true
  for _, group in pairs(by_titles(get('/studies/' .. study.ID .. '/instances'))) do
    if send(group, node) then
      for id, file in pairs(group.files) do
        -- A newer copy that came meanwhile has yet to be sent.
        if get('/instances/' .. id).FileUuid == file then
          RestApiDelete('/instances/' .. id)
        end
      end
    else
      sent = false
    end
  end
  return sent
end

-- Studies that have failed, by Orthanc's ID, with the time of their next try.
local retry_at = {}
local RETRY_SECONDS = tonumber(os.getenv('ORBITD_RETRY_SECONDS') or 30)

function Forward()
  local studies = get('/studies?expand')
  -- Orthanc holds a study whose patient was corrected as two, and the older must arrive first.
  table.sort(studies, function(a, b) return a.LastUpdate < b.LastUpdate end)
  -- One failure a round for each node, so that a node that is down holds up no other for long.
  local failed, waiting = {}, {}
  for _, study in ipairs(studies) do
    local uid = study.MainDicomTags.StudyInstanceUID
    local node = node_of(uid)
    local due = study.IsStable and os.time() >= (retry_at[study.ID] or 0)
    if not due or failed[node] or waiting[uid] then
      waiting[uid] = true
    elseif forward_study(study, node) then
      retry_at[study.ID] = nil
    else
      failed[node], retry_at[study.ID] = true, os.time() + RETRY_SECONDS
    end
  end
end
