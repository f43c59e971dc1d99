<?xml version="1.0" encoding="ISO-8859-1"?>
<scenario name="Say 'support', and be transferred there">
  <send retrans="500"><![CDATA[
    INVITE sip:line@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]
    From: <sip:sipp@[local_ip]:[local_port]>;tag=[call_number]
    To: <sip:line@[remote_ip]:[remote_port]>
    Call-ID: [call_id]
    CSeq: 1 INVITE
    Contact: <sip:sipp@[local_ip]:[local_port]>
    Max-Forwards: 70
    Content-Type: application/sdp
    Content-Length: [len]

    v=0
    o=- 1 1 IN IP4 [local_ip]
    s=-
    c=IN IP4 [media_ip]
    t=0 0
    m=audio [rtpstream_audio_port] RTP/AVP 8
    a=rtpmap:8 PCMA/8000
  ]]></send>
  <recv response="100" optional="true"/>
  <recv response="200" rrs="true"/>
  <send><![CDATA[
    ACK [next_url] SIP/2.0
    Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]
    [routes]
    From: <sip:sipp@[local_ip]:[local_port]>;tag=[call_number]
    [last_To:]
    Call-ID: [call_id]
    CSeq: 1 ACK
    Max-Forwards: 70
    Content-Length: 0
  ]]></send>
  <nop><action><exec rtp_stream="speech.alaw,1,8"/></action></nop>
  <recv request="REFER" timeout="15000">
    <action>
      <ereg regexp="sip:support@" search_in="hdr" header="Refer-To:" check_it="true" assign_to="to"/>
      <ereg regexp=".*" search_in="hdr" header="From:" assign_to="them"/>
    </action>
  </recv>
  <send><![CDATA[
    SIP/2.0 202 Accepted
    [last_Via:]
    [last_From:]
    [last_To:]
    [last_Call-ID:]
    [last_CSeq:]
    Contact: <sip:sipp@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <send retrans="500"><![CDATA[
    NOTIFY [next_url] SIP/2.0
    Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]
    [routes]
    From: <sip:sipp@[local_ip]:[local_port]>;tag=[call_number]
    To:[$them]
    Call-ID: [call_id]
    CSeq: 2 NOTIFY
    Contact: <sip:sipp@[local_ip]:[local_port]>
    Max-Forwards: 70
    Event: refer
    Subscription-State: terminated;reason=noresource
    Content-Type: message/sipfrag
    Content-Length: [len]

    SIP/2.0 200 OK
  ]]></send>
  <recv response="200"/>
  <recv request="BYE" timeout="5000"/>
  <send><![CDATA[
    SIP/2.0 200 OK
    [last_Via:]
    [last_From:]
    [last_To:]
    [last_Call-ID:]
    [last_CSeq:]
    Content-Length: 0
  ]]></send>
  <Reference variables="to"/>
</scenario>
