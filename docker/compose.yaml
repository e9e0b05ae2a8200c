# A trial on one machine: docker compose -f docker/compose.yaml up --build
# Upload a study at http://127.0.0.1:8042 (orthanc / orthanc), and its results appear in it.
name: orbitd

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  orbitd:
    <<: *confined
    # For a GPU, set CUDA to 1 and add `gpus: all` to this service.
    build: {context: .., dockerfile: docker/Dockerfile, args: {CUDA: 0}}
    ports: ["127.0.0.1:8112:8112"]
    volumes:
      - ./orbitd.yaml:/etc/orbitd/orbitd.yaml:ro
      - orbitd:/var/lib/orbitd
    networks:
      default: {ipv4_address: 172.30.112.2}

  orthanc:
    <<: *confined
    build: {context: ., dockerfile: orthanc.Dockerfile}
    command: [/etc/pacs/orthanc.json]
    ports: ["127.0.0.1:8042:8042"]
    tmpfs: [/tmp]
    volumes:
      - ./orthanc.json:/etc/pacs/orthanc.json:ro
      - ./orthanc.lua:/etc/pacs/orthanc.lua:ro
      - orthanc:/var/lib/orthanc
    networks:
      default: {ipv4_address: 172.30.112.3}

# orbitd knows its sources by address.
networks:
  default:
    ipam:
      config: [{subnet: 172.30.112.0/24}]

volumes:
  orbitd:
  orthanc:
