version: 2
title: instructc
