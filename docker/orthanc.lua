-- Routes each study to orbitd once it has come to rest. orbitd drops its own results.
function OnStableStudy(study)
  RestApiPost('/modalities/orbitd/store', study)
end
