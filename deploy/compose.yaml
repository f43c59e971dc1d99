# Untested: this file has never been run.
# From the top of the repository: IVR_SITE=/path/to/site docker compose -f deploy/compose.yaml up
services:
  ivr:
    build: {context: .., dockerfile: deploy/Dockerfile}
    # SIP names its own addresses, and RTP needs thousands of ports.
    network_mode: host
    volumes:
      - ${IVR_SITE:?name the folder of your site}:/site:ro
      - data:/data
      - cache:/cache
    env_file:
      - {path: ivr.env, required: false}
    restart: unless-stopped
    init: true
    stop_grace_period: 330s  # SIGTERM drains
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits: {core: 0}

volumes:
  data:
  cache:
