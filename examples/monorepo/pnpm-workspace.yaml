packages:
  - packages/*
updateNotifier: false
